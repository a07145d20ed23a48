"""Models of customers who buy at a steady rate until they quit unseen."""
