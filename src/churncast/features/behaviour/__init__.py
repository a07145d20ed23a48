"""What a customer has done, in the terms that the default model learns from."""
