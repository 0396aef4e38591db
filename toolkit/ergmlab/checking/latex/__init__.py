r"""Formulas typed in LaTeX: `layout` parses the text, `reader` gives it a meaning, and `arithmetic` keeps it small.

The parser is Lark, with a grammar of our own, because the ready-made converters guess. SymPy's Lark backend garbles
``x\log\frac{x}{p}+(1-x)\log\frac{1-x}{1-p}``, and latex2sympy2-extended takes ``\log`` to base 10 and imports
`parse_expr`, which evaluates text. Here a formula that has two readings is an error, and no text is ever run.
"""
