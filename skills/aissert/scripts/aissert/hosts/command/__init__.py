"""`--backend command`: the user's own program answers each request."""
