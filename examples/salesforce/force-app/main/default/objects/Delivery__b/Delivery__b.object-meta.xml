<?xml version="1.0" encoding="UTF-8"?>
<CustomObject xmlns="http://soap.sforce.com/2006/04/metadata">
    <deploymentStatus>Deployed</deploymentStatus>
    <description>Each parcel that reached a customer.</description>
    <label>Delivery</label>
    <pluralLabel>Deliveries</pluralLabel>
</CustomObject>
