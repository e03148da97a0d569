//! A whole program, laid out for a page to draw.
