"""What every other package uses: errors, times, values, checksums, files and processes."""
