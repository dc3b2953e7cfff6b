"""What is selected and shown, free of Qt."""
