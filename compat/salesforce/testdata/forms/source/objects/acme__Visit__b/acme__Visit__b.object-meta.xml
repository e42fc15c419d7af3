<?xml version="1.0" encoding="UTF-8"?>
<CustomObject xmlns="http://soap.sforce.com/2006/04/metadata">
    <actionOverrides>
        <actionName>View</actionName>
        <type>Default</type>
    </actionOverrides>
    <deploymentStatus>InDevelopment</deploymentStatus>
    <enableReports>false</enableReports>
    <indexes>
        <fullName>By_Time</fullName>
        <fields>
            <name>acme__Site__c</name>
            <sortDirection>ASC</sortDirection>
        </fields>
        <fields>
            <name>AT__C</name>
            <sortDirection>DESC</sortDirection>
        </fields>
        <label>Visits by Site</label>
    </indexes>
    <label>Visit</label>
</CustomObject>
