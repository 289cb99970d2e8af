# The scanner and the parser.
