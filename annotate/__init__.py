"""What people do: projects, posts, annotations, dictionaries, agreement, files and jobs."""
