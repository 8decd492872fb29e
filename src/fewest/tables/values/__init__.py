"""What cells mean: numbers, dates, booleans and categories, however they are spelled."""
