"""The four kinds of event, the lowering of every variant of LinUCB to them, and the replay."""
