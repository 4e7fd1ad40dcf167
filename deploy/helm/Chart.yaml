apiVersion: v2
name: ci-bot
description: Runs Jenkins builds for GitHub pull requests, and keeps the merge closed until they pass
type: application
version: 0.1.0
# The release command gives this version to the binary and the image.
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
