"""The host's end of the serial link, and the protocol that it shares with the board's."""
