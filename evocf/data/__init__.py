"""Between the tables that users hold and the arrays that the search works on."""
