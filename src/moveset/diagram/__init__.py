"""A machine seen from outside: its checks and its pictures. The commands are the way in."""
