repo:
  namespace: latcomm
  api: v2.0
