"""What the models say of posts: stored for the editor and the exports, or printed by `tag`."""
