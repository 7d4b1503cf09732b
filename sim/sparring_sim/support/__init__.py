"""What every package needs: errors, files, the cache, outside tools and worker processes.

Nothing here knows of designs or models. Start with `errors`, and read `outputs` before you write a
file into a user's folder.
"""
