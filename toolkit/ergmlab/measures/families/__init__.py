"""The named laws, a few related ones to a file. `continuous` and `discrete` gather them."""
