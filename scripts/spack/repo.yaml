repo:
  namespace: latcomm
