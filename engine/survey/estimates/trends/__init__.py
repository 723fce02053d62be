"""What a yearly surveillance report says of each group's own series: last change, trend tests, joinpoints, targets."""
