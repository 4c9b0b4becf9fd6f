"""Following the skeleton through all cameras at once, as a body of rounded limbs."""
