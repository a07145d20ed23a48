"""What counts as churn. Only a task makes labels."""
