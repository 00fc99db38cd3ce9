name: gander
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: utils
maintainer: ${MAINTAINER}
description: |
  Terminal chat client for pictures and documents
  Drop a photo, screenshot or PDF on the window, see it inline, ask a local
  Ollama model or a cloud one about it, and choose what is remembered.
depends:
  - libc6 (>= ${GLIBC})
recommends:
  - ca-certificates
suggests:
  - wl-clipboard | xclip
  - ffmpeg
contents:
  - {src: "${STAGE}/gander", dst: /usr/bin/gander, expand: true}
  - {src: "${STAGE}/gander.1.gz", dst: /usr/share/man/man1/gander.1.gz, expand: true}
  - {src: "${STAGE}/completions/gander.bash", dst: /usr/share/bash-completion/completions/gander, expand: true}
  - {src: "${STAGE}/completions/gander.zsh", dst: /usr/share/zsh/vendor-completions/_gander, expand: true}
  - {src: "${STAGE}/completions/gander.fish", dst: /usr/share/fish/vendor_completions.d/gander.fish, expand: true}
  - {src: "${STAGE}/doc/", dst: /usr/share/doc/gander, type: tree, expand: true}
