"""Stand-ins for the judges that the gateway talks to."""
