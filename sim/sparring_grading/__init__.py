"""A class of submissions goes in, and a grade and a page of feedback for each come out.

`roster` splits the download into submissions, and `exam` makes the sequences that all of them play.
`classroom` runs each in a capped process, where `assignment` finds its design and calls the
library's `check`. `marks` gives partial credit, and `pages` writes the results. Start with
`classroom`.
"""
