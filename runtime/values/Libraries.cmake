# The libraries behind values/.
