"""From a design's failures to the lines that cause them, and to edits that may make it right.

The technique is mutation-based fault localisation. `editor` lists small changes to the source.
`schema` builds hundreds of them into one circuit, in which an input selects the edit, and `runs`
plays failing and passing test sequences on that circuit, one edit to a lane. A line ranks as high
as its best edit. An edit that passes every sequence is a candidate fix, which `patches` carries
over to the user's own file. Nothing here can call a fix right: `check.fixing` checks each candidate
like any other design. Start reading at `search`.
"""
