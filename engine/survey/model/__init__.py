"""The survey model, its fit and its selection."""
