// Hides the C library's header, which would replace an assert that also takes a message.
