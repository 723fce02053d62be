"""The comparison of markets within each period, and the weighting of controls."""
