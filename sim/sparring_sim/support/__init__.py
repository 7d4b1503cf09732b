"""What every room needs: errors, files, the cache, outside tools and worker processes."""
