"""What a translation must do beyond being fluent, with a module for each kind, and the steering that serves them."""
