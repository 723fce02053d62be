"""Shows Results, as one scrolling report with an outline."""
