"""Reading a fitted model: its formula, each column's effect, and what moved one prediction."""
