"""Models of the wait until a customer returns, or until they leave."""
