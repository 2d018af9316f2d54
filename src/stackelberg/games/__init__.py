"""What a game is: graph rules, the families, the flat tree form and strategies."""
