# A small web shop: 73 pods, and a log collector on every node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 30
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: web}
      containers:
        - name: web
          image: example.com/shop/web:1.0
          resources:
            requests: {cpu: 500m, memory: 768Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 12
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: checkout
          image: example.com/shop/checkout:1.0
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache, namespace: shop}
spec:
  replicas: 3
  serviceName: cache
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: cache}
      containers:
        - name: cache
          image: example.com/shop/cache:1.0
          resources:
            requests: {cpu: "1", memory: 20Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: thumbnails, namespace: shop}
spec:
  parallelism: 28
  template:
    metadata:
      # A worker that is evicted loses one image. Without this, each would keep its node from being consolidated.
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
    spec:
      restartPolicy: OnFailure
      containers:
        - name: resize
          image: example.com/shop/thumbnails:1.0
          resources:
            requests: {cpu: 1500m, memory: 1Gi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      containers:
        - name: collector
          image: example.com/logs:1.0
          resources:
            requests: {cpu: 100m, memory: 200Mi}
