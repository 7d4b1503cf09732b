"""What every package needs: errors, files, the cache, outside tools and worker processes."""
