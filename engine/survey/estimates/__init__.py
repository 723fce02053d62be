"""What the sample and the model say: odds ratios, prevalences, gaps and changes."""
