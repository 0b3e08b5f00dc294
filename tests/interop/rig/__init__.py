"""An installation, and the outside services that it talks to."""
