"""What is kept on disk: output folders, saved models and score history."""
