"""What is known of prose without a model. Checkpoints carry this code, so it needs only `regex`."""
