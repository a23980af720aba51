"""Running work on threads, forked processes or a cluster, in bounded memory."""
