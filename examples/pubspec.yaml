name: hello_server
description: A small HTTP server whose state survives a hot reload.
publish_to: none

environment:
  sdk: ^3.11.0
