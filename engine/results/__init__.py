"""What a model produces. The window, the workbook, the briefing and the JSON all draw on these alone."""
