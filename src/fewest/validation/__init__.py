"""What held-out rows say beyond the one estimate, and whether later rows are like them."""
