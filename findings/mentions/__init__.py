"""What each post says, stored as rows and kept up to date post by post."""
