"""Labels, counts, sounds and orders, which a model that learnt from whole sentences gets wrong."""
