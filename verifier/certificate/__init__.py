"""The certificate writer and the stand-alone checker."""
