"""What a language model learns from: one long text, its vocabulary and its segments."""
