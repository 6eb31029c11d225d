kind: Deployment
apiVersion: apps/v1
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector: &own {matchLabels: &labels {app: web}}
  template:
    metadata:
      labels: {<<: [*labels], tier: front}
      annotations: {nodesmith.io/spread: "zone=a:1,b:2"}
    spec:
      hostNetwork: yes
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: k, operator: Gt, value: 1, effect: NoSchedule}]
      initContainers: [{name: s, restartPolicy: Always, ports: [{containerPort: 80, protocol: UDP}]}]
      containers: [{name: c, image: {{ image }}, resources: {requests: {memory: 512m}, limits: {a.io/gpu: 1}}}]
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, labelSelector: *own,
         matchLabelKeys: [pod-template-hash]}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [n]}]}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: *own, namespaceSelector: {}}}
