# What kwok does in place of a kubelet, all without delay.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: boot-node}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      # Only once, so that a node which is later marked as not ready stays so.
      - jq: {key: .status.phase, operator: NotIn, values: [Running]}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          phase: Running
          conditions:
            - {type: Ready, status: "True", reason: KubeletReady, lastTransitionTime: "{{ Now }}"}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: start-pod}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: .status.phase, operator: In, values: [Pending]}
      - jq: {key: .metadata.deletionTimestamp, operator: DoesNotExist}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          phase: Running
          startTime: "{{ Now }}"
          conditions:
            - {type: Ready, status: "True", lastTransitionTime: "{{ Now }}"}
          containerStatuses:
          {{ range .spec.containers }}
            - name: "{{ .name }}"
              image: "{{ .image }}"
              ready: true
              state: {running: {startedAt: "{{ Now }}"}}
          {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: end-pod}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: .metadata.deletionTimestamp, operator: Exists}
  steps:
    - delete: true
